/** Highlighting. No token of these languages that matters here spans lines, so each is a list of patterns. */
import { StreamLanguage } from "@codemirror/language";

export type Language = "mlir" | "fortran" | "cuda" | "ptx" | "text";
type Token =
  "keyword" | "propertyName" | "variableName" | "typeName" | "labelName" | "string" | "number" | "comment" | "meta";
type Rule = [pattern: RegExp, token: Token | null];

const createKeywordPattern = (list: string, flags = "") => new RegExp(`^(?:${list.replaceAll(" ", "|")})\\b`, flags);

const COMMENT: Rule = [/^\/\/.*/, "comment"];
const STRING: Rule = [/^"(?:[^"\\]|\\.)*"?/, "string"];
const NUMBER: Rule = [/^(?:0[xfd][\da-f]+|\d+(?:\.\d*)?(?:[ed][+-]?\d+)?)/i, "number"];
const NAME: Rule = [/^[\w$]+/, null];

const RULES: Record<Language, Rule[]> = {
  mlir: [
    COMMENT,
    [/^loc\((?:"(?:[^"\\]|\\.)*"|[^()"])*\)/, "comment"],
    [/^"\w+\.[\w.]+"(?=\()/, "propertyName"],
    STRING,
    [/^%[\w$.#-]+/, "variableName"],
    [/^[@^](?:[\w$.-]+|"(?:[^"\\]|\\.)*")/, "labelName"],
    [/^[!#][\w$.]+/, "typeName"],
    [/^(?:(?:\d+|\?)x)+/, "number"],
    [
      createKeywordPattern("[su]?i\\d+ b?f\\d+ index none (?:memref|tensor|vector|complex|tuple|array|dense)(?=<)"),
      "typeName",
    ],
    [/^acc\.[\w.]+\b(?! =)/, "keyword"],
    [/^(?:[a-z_]\w*\.[\w.]+|module|return|call)\b(?![.\w]* =)/, "propertyName"],
    [createKeywordPattern("true false unit"), "number"],
    NUMBER,
    [/^[\w$.]+/, null],
  ],
  fortran: [
    [/^!\$acc.*/i, "meta"],
    [/^!.*/, "comment"],
    [/^(?:"[^"]*"?|'[^']*'?)/, "string"],
    [createKeywordPattern("integer real logical complex character double precision type class", "i"), "typeName"],
    [
      createKeywordPattern(
        "allocatable allocate associate block call case concurrent contains continue cycle deallocate dimension do " +
          "elemental else elseif end enddo endif exit function if implicit in inout intent interface module none only " +
          "optional out parameter pointer print program pure recursive result return save select stop subroutine " +
          "target then use value where while write",
        "i",
      ),
      "keyword",
    ],
    [/^\.[a-z]+\./i, "keyword"],
    NUMBER,
    NAME,
  ],
  cuda: [
    COMMENT,
    [/^\/\*.*?\*\//, "comment"],
    [/^#\s*\w+/, "meta"],
    STRING,
    [
      createKeywordPattern(
        "auto bool char double float int long short signed unsigned void size_t u?int\\d+_t [iuf]\\d+",
      ),
      "typeName",
    ],
    [
      createKeywordPattern(
        "__\\w+__ asm break case const constexpr continue default do else extern for goto if inline namespace return " +
          "sizeof static struct switch template typedef typename union using volatile while",
      ),
      "keyword",
    ],
    [createKeywordPattern("threadIdx blockIdx blockDim gridDim"), "labelName"],
    [/^[a-z_]\w*(?=\()/i, "propertyName"],
    NUMBER,
    NAME,
  ],
  ptx: [
    COMMENT,
    STRING,
    [/^\.(?:loc|file)\s.*/, "comment"],
    [/^\.(?:[bsuf]\d+|pred)\b/, "typeName"],
    [/^\.\w+/, "keyword"],
    [/^%(?:n?tid|n?ctaid)\.[xyz]/, "labelName"],
    [/^%\w+/, "variableName"],
    [/^\$\w+/, "labelName"],
    [/^(?:[a-z]\w*(?=\.)|bra\b|ret\b|call\b|trap\b)/, "propertyName"],
    NUMBER,
    NAME,
  ],
  text: [[/^.+/, null]],
};

function matchFirstToken(text: string, language: Language): [text: string, token: Token | null] {
  for (const [pattern, token] of RULES[language]) {
    const match = pattern.exec(text);
    if (match) return [match[0], token];
  }
  return [/^\s+/.exec(text)?.[0] ?? text.charAt(0), null];
}

/** Splits a line into segments with CSS classes, for views that render their own rows. */
export function highlightLine(line: string, language: Language): { text: string; class?: string }[] {
  const segments = [];
  for (let offset = 0; offset < line.length;) {
    const [text, token] = matchFirstToken(line.slice(offset), language);
    segments.push({ text, class: token ? `tok-${token}` : undefined });
    offset += text.length;
  }
  return segments;
}

export function createSyntax(language: Language) {
  return StreamLanguage.define({
    token(stream) {
      const [text, token] = matchFirstToken(stream.string.slice(stream.pos), language);
      stream.pos += text.length;
      return token;
    },
    languageData: { commentTokens: { line: language === "fortran" ? "!" : "//" } },
  });
}
