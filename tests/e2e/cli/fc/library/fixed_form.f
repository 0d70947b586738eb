C     A file with no directive that takes the library from the header.
      LOGICAL FUNCTION HEADER()
      IMPLICIT NONE
      INCLUDE 'openacc_lib.h'
      REAL X(4)
      CALL ACC_PCREATE(X, 16)
      HEADER = ACC_IS_PRESENT(X) .AND. ACC_ON_DEVICE(ACC_DEVICE_HOST)
      CALL ACC_DELETE(X)
      END
C
      SUBROUTINE ABSENT
      INCLUDE 'openacc_lib.h'
      CALL ACC_UPDATE_SELF(X)
      END
