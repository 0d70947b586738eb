// Fortran's output statements in host code.

// af_edit: one data edit descriptor, such as ES12.4. A number that is not given is negative.
struct af_edit { char letter, variant; int width, digits; };

// af_format: walks through a format, and prints what lies between its data edit descriptors.
struct af_format {
  const char *text, *file;
  i64 length;
  int line, depth, repeats, blanks;
  i64 at, restart;
  struct { i64 start; int repeats; } groups[16];
  af_edit edit;

  [[noreturn]] void refuse() const { accforge_fail_at("this format is not supported", file, line); }
  char peek() {
    while (at < length && text[at] == ' ') ++at;
    if (at >= length) refuse();
    return text[at] >= 'A' && text[at] <= 'Z' ? text[at] - 'A' + 'a' : text[at];
  }
  bool accept(char letter) { return peek() == letter && ++at; }
  int number() {
    int value = -1;
    for (; peek() >= '0' && peek() <= '9' && value < 100000; ++at) value = (value < 0 ? 0 : 10 * value) + peek() - '0';
    return value;
  }
  // Blanks at the end of a line are not printed.
  void indent() { printf("%*s", blanks, ""), blanks = 0; }
  void end_line() { printf("\n"), blanks = 0; }
  void quoted(char quote) {
    indent();
    for (; at + 1 < length && (text[at] != quote || text[at + 1] == quote); ++at)
      printf("%c", text[at += text[at] == quote]);
    ++at;
  }
  void read_edit(char letter) {
    edit = {letter, char(letter == 'e' && accept('s') ? 's' : 0), number(), -1};
    if (accept('.')) edit.digits = number();
    if (peek() >= 'a' && peek() <= 'z') refuse();
  }
  // Go on to the descriptor for the next item. With no item left, stop where the statement ends.
  void advance(bool has_item) {
    for (int rounds = 0; repeats == 0;) {
      const i64 start = at;
      const int given = number(), count = accept('*') ? 1 << 30 : given < 0 ? 1 : given;
      const char letter = peek();
      ++at;
      if (letter == '(' && depth < 16) {
        if (depth < 2) restart = depth ? start : at;
        groups[depth++] = {at, count};
      } else if (letter == ')' && depth > 1) {
        if (--groups[depth - 1].repeats > 0) at = groups[depth - 1].start;
        else --depth;
      } else if (!has_item && (letter == ')' || letter == ':')) return;
      else if (letter == ')' && rounds++ == 0) end_line(), at = restart;
      else if (letter == '\'' || letter == '"') quoted(letter);
      else if (letter == 'x') blanks += count;
      else if (letter == '/') for (int done = 0; done < count; ++done) end_line();
      else if (letter != ',' && letter != ':') read_edit(letter), repeats = count;
    }
    --repeats;
  }
};

// af_printer: one output statement. It is list-directed if its format has no text.
struct af_printer : af_format {
  bool follows_string;

  static af_printer *begin(const char *text, i64 length, const char *file, int line) {
    af_printer *printer = (af_printer *)accforge_host_allocate(sizeof(af_printer), nullptr);
    *printer = {{text, file, length, line}};
    return printer;
  }
  i32 end() {
    if (text) advance(false);
    end_line();
    free(this);
    return 0;
  }
  void expect(const char *letters) {
    advance(true);
    while (*letters && *letters != edit.letter) ++letters;
    if (!*letters || edit.width > 200 || edit.digits > 60) refuse();
    indent();
  }
  bool field(const char *value) {
    follows_string = false;
    int size = 0;
    while (value[size]) ++size;
    if (!text) printf(" %s", value);
    else if (size <= edit.width || edit.width <= 0) printf("%*s", edit.width < 0 ? 0 : edit.width, value);
    else for (int place = 0; place < edit.width; ++place) printf("*");
    return true;
  }
  bool put(const char *letters, i64 size) {
    if (text) expect("ag");
    const int width = text && edit.width > 0 ? edit.width : size;
    printf(text || follows_string ? "%*.*s" : " %*.*s", width, int(size < width ? size : width), letters);
    return follows_string = true;
  }
  bool put(bool value) {
    if (text) expect("lg");
    return field(value ? "T" : "F");
  }
  bool put(i64 value) {
    char digits[80];
    if (text) expect("ig");
    snprintf(digits, sizeof digits, "%.*lld", text && edit.letter == 'i' ? edit.digits : -1, value);
    return field(digits);
  }
  bool put(f32 value) { return real(value, 9); }
  bool put(f64 value) { return real(value, 17); }
  template <class Real> bool put(Real re, Real im) {
    if (text) return put(re) && put(im);
    char pair[80];
    const int digits = sizeof re == 4 ? 9 : 17;
    snprintf(pair, sizeof pair, "(%.*G,%.*G)", digits, re, digits, im);
    return field(pair);
  }
  bool real(f64 value, int all_digits) {
    char digits[400];
    if (text) expect("fedg");
    if (!isfinite(value)) return field(isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf");
    if (!text || edit.letter == 'g')
      snprintf(digits, sizeof digits, "%.*G", text && edit.digits > 0 ? edit.digits : all_digits, value);
    else if (edit.letter == 'f') snprintf(digits, sizeof digits, "%#.*f", edit.digits, value);
    else if (edit.variant == 's') snprintf(digits, sizeof digits, "%#.*E", edit.digits, value);
    else below_one(digits, value);
    // The zero in front of the point gives way where the field is tight.
    char *first = digits + (*digits == '-'), *last = first;
    while (*last) ++last;
    if (text && edit.letter != 'g' && *first == '0' && last - digits > edit.width && edit.variant != 's')
      memmove(first, first + 1, last - first);
    return field(digits);
  }
  // As in 0.125E+02.
  void below_one(char *digits, f64 value) {
    if (edit.digits < 1) refuse();
    snprintf(digits + 1, 80, "%#.*E", edit.digits - 1, fabs(value));
    char *mark = digits + edit.digits + 2;
    int power = 0;
    for (const char *next = mark + 2; *next; ++next) power = 10 * power + *next - '0';
    power = (mark[1] == '-' ? -power : power) + (value != 0);
    snprintf(mark, 8, "%c%+03d", edit.letter - 'a' + 'A', power);
    digits[2] = digits[1], digits[1] = '.', digits[0] = '0';
    if (value < 0) memmove(digits + 1, digits, 90), digits[0] = '-';
  }
};
