!$acc kernels
      do concurrent (i = 1:n, a(i) == 7002 - 7000 * min(i, 1))
        a(i) = 20
      end do
!$acc end kernels
