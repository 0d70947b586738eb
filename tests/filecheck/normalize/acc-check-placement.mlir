// RUN: accforge-opt %s --acc-check-placement --verify-diagnostics --split-input-file | filecheck %s

// CHECK-LABEL: func.func @in_host_code
// CHECK-NEXT:    acc.parallel
func.func @in_host_code() {
  acc.parallel {
    acc.yield
  }
  return
}

// -----

func.func @nested_construct() {
  acc.parallel {
    // expected-error @below {{a compute construct inside 'acc.parallel'}}
    acc.serial {
      acc.yield
    }
    acc.yield
  }
  return
}

// -----

llvm.func @other_function_dialect() {
  // expected-error @below {{a compute construct outside a 'func.func'}}
  acc.serial {
    acc.yield
  }
  llvm.return
}

// -----

module {
  module {
    func.func @nested_module() {
      // expected-error @below {{a compute construct in a nested module}}
      acc.serial {
        acc.yield
      }
      return
    }
  }
}
