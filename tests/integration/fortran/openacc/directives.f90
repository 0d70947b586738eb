! One check for each row of docs/users/openacc.md that runs. Each gets an array of ones and says whether all went well.
module directives
  implicit none
  integer, parameter :: n = 8
  integer :: made, given = 3, resident(n), linked(n) = 4
  !$acc declare create(made) copyin(given) device_resident(resident) link(linked)
  type holder
    integer, pointer :: p(:)
  end type
contains
  subroutine add_on_device(a)
    integer :: a(n)
    !$acc serial present(a)
    a = a + 1
    !$acc end serial
  end subroutine

  ! Whether `a` has a device copy, which is then read.
  logical function is_mapped(a)
    integer :: a(n)
    a = -7
    !$acc update self(a) if_present
    is_mapped = any(a /= -7)
  end function

  logical function check_parallel(a) result(ok)
    integer :: a(n), gangs
    gangs = 0
    !$acc parallel num_gangs(5) reduction(+:gangs)
    gangs = gangs + 1
    !$acc end parallel
    ok = gangs == 5
  end function

  logical function check_serial(a) result(ok)
    integer :: a(n), i
    !$acc serial loop
    do i = 2, n
      a(i) = a(i) + a(i - 1)
    end do
    ok = a(n) == n
  end function

  logical function check_kernels(a) result(ok)
    integer :: a(n), i
    !$acc kernels
    do i = 1, n
      a(i) = i
    end do
    a(1) = a(n)
    !$acc end kernels
    ok = sum(a) == 43
  end function

  logical function check_kernels_loop(a) result(ok)
    integer :: a(n), i
    !$acc kernels loop
    do i = 2, n
      a(i) = a(i) + a(i - 1)
    end do
    ok = a(n) == n
  end function

  logical function check_launch_sizes(a) result(ok)
    integer :: a(n), i
    !$acc parallel loop gang worker vector num_gangs(3) num_workers(2) vector_length(64)
    do i = 1, n
      a(i) = a(i) + i
    end do
    ok = sum(a) == 44
  end function

  logical function check_gang_dimensions(a) result(ok)
    integer :: a(2, n/2), i, j
    !$acc parallel loop gang(dim:2) num_gangs(2, 3)
    do j = 1, n/2
      !$acc loop gang(dim:1)
      do i = 1, 2
        a(i, j) = a(i, j) + i*j
      end do
    end do
    ok = sum(a) == 38
  end function

  logical function check_device_type(a) result(ok)
    integer :: a(n), gangs
    gangs = 0
    !$acc parallel reduction(+:gangs) num_gangs(2) device_type(radeon) num_gangs(3) device_type(nvidia) num_gangs(4)
    gangs = gangs + 1
    !$acc end parallel
    ok = gangs == 4
  end function

  logical function check_if(a) result(ok)
    integer :: a(n), pass
    !$acc data copyin(a)
    do pass = 1, 2
      !$acc serial if(pass == 1)
      a = a + 10*pass
      !$acc end serial
      !$acc update self(a) if(pass == 3)
    end do
    !$acc end data
    !$acc enter data copyin(a) if(a(1) < 0)
    ok = all(a == 21)
    if (is_mapped(a)) ok = .false.
  end function

  logical function check_self(a) result(ok)
    integer :: a(n), pass
    !$acc data copyin(a)
    do pass = 1, 2
      !$acc serial self(pass == 2)
      a = a + 10*pass
      !$acc end serial
    end do
    !$acc end data
    ok = all(a == 21)
  end function

  logical function check_async(a) result(ok)
    integer :: a(n)
    !$acc data copy(a)
    !$acc serial async(1)
    a = a + 1
    !$acc end serial
    !$acc serial async(2) wait(1)
    a = a*3
    !$acc end serial
    !$acc wait(2) async(3)
    !$acc update self(a) async(3)
    !$acc wait(devnum: 0: queues: 3)
    ok = all(a == 6)
    !$acc end data
  end function

  logical function check_private(a) result(ok)
    integer :: a(n), i, t(2), first(2)
    t = 0; first = 5
    !$acc parallel loop gang private(t) firstprivate(first) num_gangs(n)
    do i = 1, n
      t = i
      first(1) = first(1) + t(2)
      a(i) = first(1)
    end do
    ok = sum(a) == 76 .and. all(t == 0) .and. all(first == 5)
  end function

  logical function check_private_allocatable(a) result(ok)
    integer :: a(n), i
    integer, allocatable :: t(:), total(:)
    allocate(t(0:1), total(-1:0), source=1)
    !$acc parallel loop private(t) reduction(+:total)
    do i = 1, n
      t(0) = i; t(1) = 2*i
      total(-1) = total(-1) + sum(t)
    end do
    ok = all(t == 1) .and. all(total == [109, 1])
  end function

  logical function check_private_pointer(a) result(ok)
    integer :: a(n), i
    integer, target :: b(2, n)
    integer, pointer :: column(:)
    nullify(column)
    !$acc parallel loop private(column)
    do i = 1, n
      column => b(:, i)
      column = i
    end do
    ok = sum(b) == 72 .and. .not. associated(column)
  end function

  logical function check_reduction(a) result(ok)
    integer :: a(n), i, s, p, high, low, both, either, odd
    logical :: every, some, same, differ
    s = 1; p = 2; high = 0; low = 9; both = 255; either = 64; odd = 1
    every = .true.; some = .false.; same = .true.; differ = .false.
    !$acc parallel loop reduction(+:s) reduction(*:p) reduction(max:high) reduction(min:low) reduction(iand:both) &
    !$acc reduction(ior:either) reduction(ieor:odd) reduction(.and.:every) reduction(.or.:some) &
    !$acc reduction(.eqv.:same) reduction(.neqv.:differ)
    do i = 1, n
      s = s + i; p = p*i; high = max(high, i); low = min(low, i)
      both = iand(both, 16 + i); either = ior(either, i); odd = ieor(odd, i)
      every = every .and. i < n; some = some .or. i == 3; same = same .eqv. i /= 2; differ = differ .neqv. i > 5
    end do
    ok = all([s, p, high, low, both, either, odd] == [37, 80640, 8, 1, 16, 79, 9])
    ok = ok .and. .not. every .and. some .and. .not. same .and. differ
  end function

  logical function check_reduction_of_section(a) result(ok)
    integer :: a(n), i
    !$acc parallel loop reduction(+:a(3:4))
    do i = 1, 100
      a(3 + mod(i, 2)) = a(3 + mod(i, 2)) + 1
    end do
    ok = all(a == [1, 1, 51, 51, 1, 1, 1, 1])
  end function

  logical function check_default(a) result(ok)
    integer :: a(n)
    !$acc data copyin(a)
    !$acc serial default(present)
    a = 2
    !$acc end serial
    !$acc serial default(none) present(a)
    a = a + 1
    !$acc end serial
    ok = all(a == 1)
    !$acc update self(a)
    !$acc end data
    ok = ok .and. all(a == 3)
  end function

  logical function check_copy(a) result(ok)
    integer :: a(n), b(n), c(n), d(n)
    b = 2; c = 3; d = 4
    !$acc serial copy(a) copyin(b) copyout(c(2:)) create(d)
    d = a + b; b = 0; c(2:) = d(2:) + 5; a = a + d
    !$acc end serial
    ok = all(a == 4) .and. all(b == 2) .and. c(1) == 3 .and. all(c(2:) == 8) .and. all(d == 4)
  end function

  logical function check_modifiers(a) result(ok)
    integer :: a(n), c(n), d(n)
    c = 3; d = 4
    !$acc serial copyin(readonly: a) copyout(zero: c) create(zero: d)
    c = c + d + a
    !$acc end serial
    ok = all(c == 1)
  end function

  logical function check_no_create(a) result(ok)
    integer :: a(n), b(n)
    !$acc data copy(a) no_create(b)
    !$acc serial no_create(a, b)
    a = 2
    if (a(1) < 0) b = 0
    !$acc end serial
    ok = .not. is_mapped(b)
    !$acc end data
    ok = ok .and. all(a == 2)
  end function

  logical function check_enter_exit(a) result(ok)
    integer :: a(n)
    !$acc enter data copyin(a)
    !$acc enter data create(a)
    call add_on_device(a)
    !$acc exit data copyout(a)
    ok = all(a == 1)
    !$acc exit data copyout(a)
    ok = ok .and. all(a == 2)
  end function

  logical function check_finalize(a) result(ok)
    integer :: a(n)
    !$acc enter data copyin(a)
    !$acc enter data copyin(a)
    ok = is_mapped(a)
    !$acc exit data delete(a) finalize
    if (is_mapped(a)) ok = .false.
  end function

  logical function check_update(a) result(ok)
    integer :: a(n)
    !$acc data copyin(a)
    a = 5
    !$acc update device(a(1:2))
    call add_on_device(a)
    !$acc update self(a(2:3)) host(a(n))
    !$acc end data
    ok = all(a == [5, 6, 2, 5, 5, 5, 5, 2])
  end function

  logical function check_attach(a) result(ok)
    integer :: a(n)
    integer, target :: b(n)
    type(holder) :: h
    b = a; h%p => b
    !$acc enter data copyin(h, b)
    !$acc enter data attach(h%p)
    !$acc serial present(h)
    h%p(2) = 9
    !$acc end serial
    !$acc exit data detach(h%p)
    !$acc serial present(h) attach(h%p)
    h%p(3) = 7
    !$acc end serial
    !$acc exit data copyout(h, b)
    ok = sum(h%p) == 22
  end function

  subroutine add_at_address(a)
    integer :: a(n)
    !$acc serial deviceptr(a)
    a = a + 1
    !$acc end serial
  end subroutine

  logical function check_host_data(a) result(ok)
    integer :: a(n), b(n)
    !$acc data copy(a)
    !$acc host_data use_device(a)
    call add_at_address(a)
    !$acc end host_data
    !$acc host_data use_device(a) if(a(1) < 0)
    ok = all(a == 1)
    !$acc end host_data
    !$acc end data
    !$acc host_data use_device(b) if_present
    b = 3
    !$acc end host_data
    ok = ok .and. all(a == 2) .and. all(b == 3)
  end function

  logical function check_levels(a) result(ok)
    integer :: a(2, 2, 2), i, j, k, pass
    !$acc kernels
    !$acc loop gang(num:2, static:1) independent
    do k = 1, 2
      !$acc loop worker(num:2) auto
      do j = 1, 2
        !$acc loop vector(length:32)
        do i = 1, 2
          !$acc cache(a(i, j, k))
          !$acc loop seq
          do pass = 1, 2
            a(i, j, k) = a(i, j, k)*(i + j + k)
          end do
        end do
      end do
    end do
    !$acc end kernels
    ok = sum(a) == 168
  end function

  logical function check_collapse(a) result(ok)
    integer :: a(2, n/2), i, j, t
    !$acc parallel loop collapse(2)
    do j = 1, n/2
      do i = 2, 1, -1
        a(i, j) = a(i, j) + i*j
      end do
    end do
    !$acc parallel loop collapse(force:2) private(t)
    do j = 1, n/2
      t = 10*j
      do i = 1, 2
        a(i, j) = a(i, j) + t
      end do
    end do
    ok = sum(a) == 238
  end function

  logical function check_tile(a) result(ok)
    integer :: a(2, n/2), i, j
    !$acc parallel loop tile(*, 3)
    do j = 1, n/2
      do i = 1, 2
        a(i, j) = a(i, j) + i*j
      end do
    end do
    ok = sum(a) == 38
  end function

  logical function check_atomic(a) result(ok)
    integer :: a(n), i, seen, tickets
    tickets = 0
    !$acc parallel loop private(seen) reduction(+:tickets) num_gangs(20) vector_length(4)
    do i = 1, 100
      !$acc atomic update if(i > 0)
      a(1) = a(1) + 1
      !$acc atomic write
      a(2) = 7
      !$acc atomic read
      seen = a(2)
      tickets = tickets + seen
      !$acc atomic capture
      seen = a(3)
      a(3) = a(3) + 1
      !$acc end atomic
      tickets = tickets + seen
    end do
    ok = all(a(:3) == [101, 7, 101]) .and. tickets == 5750
  end function

  logical function check_declare_global(a) result(ok)
    integer :: a(n)
    given = 0
    !$acc serial copyin(linked)
    resident = given
    made = sum(resident + linked)
    !$acc end serial
    !$acc update self(made)
    ok = made == 56
  end function

  subroutine with_declare(a, b, c, d)
    integer :: a(n), b(n), c(n), d(n), e(n)
    !$acc declare copy(a) copyin(b) copyout(c) present(d) create(e)
    !$acc serial default(present)
    e = b; b = 0; a = a + e; c = d
    !$acc end serial
  end subroutine

  logical function check_declare_local(a) result(ok)
    integer :: a(n), b(n), c(n), d(n)
    b = 2; d = 4
    !$acc data copyin(d)
    d = 0
    call with_declare(a, b, c, d)
    !$acc end data
    ok = all(a == 3) .and. all(b == 2) .and. all(c == 4)
  end function

  integer function twice(v)
    !$acc routine seq nohost
    integer, value :: v
    twice = 2*v
  end function

  integer function side()
    !$acc routine seq bind(device_side)
    side = 1
  end function

  integer function device_side()
    !$acc routine seq
    device_side = 2
  end function

  subroutine double_all(a)
    !$acc routine gang
    integer :: a(n), i
    !$acc loop gang worker vector
    do i = 1, n
      a(i) = 2*a(i)
    end do
  end subroutine

  logical function check_routine(a) result(ok)
    integer :: a(n)
    !$acc parallel num_gangs(3) copy(a)
    call double_all(a)
    !$acc end parallel
    !$acc serial
    a(1) = twice(a(1))
    !$acc end serial
    ok = sum(a) == 18
  end function

  logical function check_bind(a) result(ok)
    integer :: a(n)
    !$acc serial
    a(1) = side()
    !$acc end serial
    ok = a(1) - side() == 1
  end function

  logical function check_set(a) result(ok)
    integer :: a(n)
    !$acc init device_type(nvidia) device_num(0) if(a(1) == 1)
    !$acc set device_type(nvidia) device_num(0) default_async(5)
    !$acc data copyin(a)
    !$acc serial async
    a = 2
    !$acc end serial
    !$acc update self(a) async(5)
    !$acc wait(5)
    ok = all(a == 2)
    !$acc end data
  end function

  ! The last check, because it ends the lifetime of all device data.
  logical function check_shutdown(a) result(ok)
    integer :: a(n)
    !$acc enter data copyin(a)
    !$acc shutdown
    !$acc init
    ok = .not. is_mapped(a)
  end function
end module
