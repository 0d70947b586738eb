! Objects, constants of every kind and the IEEE modules. This is only read and printed.
module shapes
  use iso_c_binding
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: ieee_exceptions
  implicit none
  type, abstract :: shape
    integer :: id = 3
    procedure(area_i), pointer :: hook => null()
  contains
    procedure(area_i), deferred :: area
    generic :: operator(+) => plus
    procedure :: plus
  end type
  abstract interface
    real function area_i(s)
      import
      class(shape), intent(in) :: s
    end function
  end interface
  type, extends(shape) :: disc
    real :: r(-1:2) = [1.,2.,3.,4.]
    character(:), allocatable :: tag
    character(len=3,kind=4) :: wide = 4_'abc'
    type(disc), pointer :: next => null()
  contains
    procedure :: area
    final :: done
  end type
  type, bind(c) :: cpair
    integer(c_int) :: a
    type(c_ptr) :: p
    type(c_funptr) :: f
  end type
  type :: kinded(k)
    integer, kind :: k = 4
    real(k) :: v
  end type
  enum, bind(c)
    enumerator :: red = 1, green
  end enum
  real(10) :: ten(3) = [1.5_10, huge(1._10), tiny(1._10)]
  real(2) :: half(2) = [1._2, 0.1_2]
  real(3) :: bf(2) = [1._3, 0.1_3]
  integer(16) :: big(2) = [huge(1_16), -2_16]
  complex(10) :: zz(2) = (1._10, 0.1_10)
  complex :: z4(200) = (0.1, -2.)
  logical(1) :: flags(300) = .true.
  integer, private :: j
  real(10) :: many(150) = [(j*0.1_10, j=1,150)]
  real(2) :: manyh(150) = [(j*0.1_2, j=1,150)]
  integer(16) :: manyb(150) = [(j*10_16**30, j=1,150)]
  complex(8) :: manyz(150) = [(cmplx(j,0.1d0,8), j=1,150)]
  real(8) :: table(40,50) = reshape([(sqrt(real(j,8)), j=1,2000)], [40,50])
  character(4) :: words(3) = ['ab"\', 'c'//achar(0)//achar(200)//'d', 'efgh']
  real, target :: tgt(10)
  real, pointer :: ptr(:) => tgt(2:8:2)
  type(kinded(8)) :: kk
  integer, volatile :: vol(4)
contains
  real function area(s)
    class(disc), intent(in) :: s
    area = s%r(1)**2
  end
  real function plus(a, b)
    class(shape), intent(in) :: a, b
    plus = a%area() + b%hook()
  end
  subroutine done(s)
    type(disc), intent(inout) :: s
    s%id = 0
  end
  subroutine ieee(x, y, t)
    real(8) :: x
    real :: y
    real(10) :: t
    type(ieee_round_type) :: mode
    type(ieee_status_type) :: st
    type(ieee_modes_type) :: ms
    logical :: f, g(3)
    call ieee_get_rounding_mode(mode)
    call ieee_set_rounding_mode(ieee_up)
    call ieee_get_flag(ieee_overflow, f)
    call ieee_get_flag(ieee_usual, g)
    call ieee_set_halting_mode(ieee_all, .false.)
    call ieee_get_status(st); call ieee_set_status(st); call ieee_get_modes(ms)
    call ieee_set_underflow_mode(.true.)
    if (ieee_is_nan(x) .or. ieee_is_finite(y) .or. ieee_is_negative(t) .or. ieee_is_normal(x)) x = ieee_value(x, ieee_quiet_nan)
    if (ieee_class(y) == ieee_positive_inf) y = ieee_copy_sign(y, -1.) + ieee_logb(y) + ieee_rem(y, 2.) + ieee_rint(y) + ieee_scalb(y, 2)
    x = ieee_max_num(x, 1d0) + ieee_min_mag(x, 2d0) + ieee_next_after(x, 1d0) + ieee_fma(x, x, x) + ieee_real(y, 8) + ieee_int(x, ieee_down) + ieee_next_up(x)
    f = ieee_unordered(x, y) .or. ieee_signbit(x) .or. ieee_quiet_lt(x, x) .or. ieee_signaling_eq(x,x) .or. isnan(y)
    t = nearest(t, 1.) + spacing(t) + fraction(t) + exponent(t) + scale(t, 2) + set_exponent(t, 1) + rrspacing(t) + modulo(t, 3._10) + 0.1_10
    x = aint(x) + anint(x) + nint(x) + floor(x) + ceiling(x) + sign(x, x) + dim(x, 1d0) + dprod(y, y) + mod(x, 2d0) + hypot(x, x) + gamma(x) + erfc(x) + erfc_scaled(x) + bessel_j0(x) + bessel_jn(2, x) + acosh(x) + sind(x) + atan2d(x,x) + cospi(x) + x**3 + x**x + nint(x, 8)
    z4 = sqrt(z4) + z4**2 + z4**z4 + abs(z4) + conjg(z4) / z4 + exp(z4) + z4**2_8 + acos(z4) + log(z4) + tanh(z4)
    j = leadz(j) + trailz(j) + popcnt(j) + poppar(j) + ishftc(j, 2, 5) + dshiftl(j, j, 3) + ibits(j, 1, 2) + merge_bits(j, j, j) + maskl(j) + shifta(j, 2) + j**j + abs(j)
    call mvbits(j, 1, 2, vol(1), 3)
    vol = vol + 1
    f = out_of_range(x, j) .or. z4(1) == z4(2) .or. bge(j, j)
  end
  subroutine poly(u, r, n, c)
    class(*), allocatable :: u(:)
    real :: r(..)
    integer :: n
    character(*), optional :: c
    class(shape), allocatable :: s, ss(:)
    procedure(area_i), pointer :: pp
    type(cpair), target :: cp
    real, pointer :: fp(:,:)
    real :: cray(10)
    pointer (cptr, cray)
    allocate(disc :: s); allocate(ss(3), source=s); allocate(u, mold=ss)
    select type (u)
    type is (integer); n = u(1)
    type is (character(*)); c = u(1)
    class is (shape); n = u(1)%id
    type is (disc); u(1) = u(2)
    class default; n = storage_size(u)
    end select
    select rank (r)
    rank (0); r = 1
    rank (2); r = 2
    rank default; n = size(r) + rank(r) + sum(shape_of(r)) + lbound(r, 1)
    end select
    pp => s%hook
    if (associated(pp, s%hook) .and. same_type_as(s, ss) .and. extends_type_of(s, u)) n = pp(s) + (s + s)
    call c_f_pointer(cp%p, fp, [2, 3]); cp%p = c_loc(tgt); cp%f = c_funloc(cb); call c_f_procpointer(cp%f, pp)
    fp(1:2, 0:4) => tgt; cptr = loc(tgt); cray(1) = 2
    call move_alloc(ss, u)
    ss = merge(ss, ss, n > 1); ss = cshift(ss, 1)
    if (is_contiguous(fp)) call cb(cp, n)
    call inner(host)
  contains
    function shape_of(r) result(v)
      real :: r(..)
      integer, allocatable :: v(:)
      v = ubound(r)
    end
    subroutine host()
      n = n + len(c)
    end
    subroutine inner(p)
      external p
      call p()
    end
  end
  subroutine cb(p, n) bind(c, name="c_b")
    type(cpair), value :: p
    integer, value :: n
    n = p%a
  end
end
