! Old statements, input and output, characters and compiler directives. This is only read and printed.
subroutine old(a, n, *, c)
  dimension a(n, *), e(10), ie(10), idx(4)
  character*(*) c
  character*8 d, names(3)
  character(:), allocatable :: s
  character(kind=4,len=5) :: w
  logical m(10)
  common /blk/ p, q(3) // r
  equivalence (e(2), ie(1))
  namelist /nl/ p, q, d
  data e /10*1.5/, names /'a','b','c'/
  save
  sf(x) = x*x
  open(unit=10, file=c, iostat=i, err=10)
  read(10, nml=nl, end=10); write(*, 100) (q(i), i=1,3), d, e(idx)
100 format(3f8.2, 'it''s', a)
  read(d, *, iostat=i, iomsg=c) e(idx), m
  inquire(10, opened=m(1), name=d); inquire(iolength=i) e; rewind 10; flush(10); wait(10); close(10)
  assign 10 to lab
  if (n > 3) goto lab
  goto (10, 20) n
  if (p) 10, 20, 10
10 s = trim(c) // adjustl(d) // repeat('x', n) // char(n) // max(c, d)
  w = s; d = w
  i = index(s, d, back=.true.) + scan(c, d) + verify(c, d) + len_trim(s) + ichar(d(1:1))
  select case (s)
  case ('a':'f', 'z'); return 1
  case (:'A'); stop 'x'
  end select
  names(:)(2:3) = names(3:1:-1)(1:2)
  forall (i=1:n, k=1:2, a(i,k) > 0)
    a(i,k) = a(k,i)
    where (e > 0) e = a(i,k)
  end forall
  e(idx) = sf(p)
  where (m); e = 1; elsewhere (e > 2); e = eoshift(e, 1); elsewhere; e = 0; end where
  q = pack(e, m, q) + maxloc(e, 1, back=.true.) + norm2(e) + findloc(e, 1., 1) + sum(reshape(e, [3,3], order=[2,1]), 1) + transfer(d, q, 3)
  e = [(real(i), i=1,n), spread(p, 1, 2), unpack(q, m(1:3), 0.)]
  do concurrent (i=1:n, k=1:2, i > k) local(p) local_init(r) reduce(+:t)
    p = r; t = t + p
  end do
  !dir$ unroll 4
  do i = 1, n
    !dir$ prefetch e(i)
    e(i) = 0
  end do
  !dir$ vector always
  do i = 1, n; e(i) = 0; end do
  !dir$ unroll_and_jam 2
  do i = 1, n; e(i) = 0; end do
  !dir$ nounroll
  do i = 1, n; if (e(i) > 0) exit; end do
  !dir$ novector
  do i = 1, n; e(i) = 0; end do
  !dir$ ivdep
  do i = 1, n; e(i) = e(i+1); end do
  !dir$ vector vectorlength(4, scalable)
  do i = 1, n; e(i) = 0; end do
  !dir$ noinline
  call foo(a(1:n:2, 1), %val(n))
  call random_number(e); call cpu_time(p); call system_clock(i); call date_and_time(d); call get_command(d); call execute_command_line(c)
  pause
  entry other(n)
20 error stop n
end
block data
  common /blk/ p, q(3)
  data p /1./
end
