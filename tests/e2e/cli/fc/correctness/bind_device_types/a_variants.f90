module bind_variants
  implicit none
contains
  integer function add_100(x)
    !$acc routine seq
    integer, value :: x
    add_100 = x + 100
  end function
  integer function add_200(x)
    integer, value :: x
    add_200 = x + 200
  end function
  integer function bound_for_nvidia(x)
    !$acc routine seq device_type(nvidia) bind(add_100)
    integer, value :: x
    bound_for_nvidia = x
  end function
  integer function bound_for_host(x)
    !$acc routine seq device_type(host) bind(add_200)
    integer, value :: x
    bound_for_host = x
  end function
  integer function bound_for_both(x)
    !$acc routine seq bind(add_100) device_type(multicore) bind(add_200)
    integer, value :: x
    print *, 'only host code calls this procedure'
    bound_for_both = x
  end function
  integer function bound_for_all(x)
    !$acc routine seq bind(add_100)
    integer, value :: x
    bound_for_all = x
  end function
  integer function printing_on_host(x)
    !$acc routine seq device_type(nvidia) bind(add_100)
    integer, value :: x
    print *, x
    printing_on_host = x
  end function
  function make_gpu_pair(x) result(pair)
    !$acc routine seq
    integer, value :: x
    integer :: pair(2)
    pair = -x
  end function
  function make_pair(x) result(pair)
    !$acc routine seq device_type(nvidia) bind(make_gpu_pair)
    integer, value :: x
    integer :: pair(2)
    pair = x
  end function
  integer function call_from_routine(x)
    !$acc routine seq
    integer, value :: x
    call_from_routine = bound_for_nvidia(x) + sum(make_pair(x))
  end function
end module
