C     The fixed-form equivalent of free_form.f90.
#define IS_LARGE(X) X .GT. 7001
      SUBROUTINE REPAIRED(A)
      INCLUDE 'openacc_lib.h'
      INTEGER A(4)
      PARAMETER (N = 4)
      EXTERNAL ORIGINAL
C$ACC ROUTINE(ORIGINAL) SEQ
C$ACC+ BIND(REPLACEMENT)
C$ACC PARALLEL LOOP DEFAULT(NONE) COPY(A)
      D O 10 CON CURRENT (I = 1:N,                                      SEQ00010
     &    IS_LARGE(A(I)))
        A(I) = 0
   10 CONTINUE
C$ACC PARALLEL LOOP
      DO 20 J = 1, N
   20   IF (A(J) .EQ. 0) CALL ORIGINAL(A(J))
      INCLUDE 'masked_loop.inc'
      END

      SUBROUTINE ORIGINAL(K)
      K = -1
      END

      SUBROUTINE REPLACEMENT(K)
C$ACC ROUTINE SEQ
      K = 7003
      END
