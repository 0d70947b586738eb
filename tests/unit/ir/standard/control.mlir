module @outer attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<"dlti.endianness", "little">, index = 32 : i64>} {
  func.func private @external(i32 {a.b}, f32) -> (f32 {a.c = 1 : i8})
  func.func nested @"two words"() -> (() -> ())
  module @empty {}
  func.func @loops(%n: index, %k: i32, %x: f32 {a.b = "c"}, %c: i1) -> f32 attributes {no_inline, z.z} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      %inner = arith.constant 0 : index
      scf.if %c {
        %deep = arith.constant 0 : index
      }
    } {tag}
    %r:2 = scf.for unsigned %i = %k to %k step %k iter_args(%a = %x, %b = %n) -> (f32, index) : i32 {
      %other = arith.constant 1 : index
      %y = func.call @external(%i, %a) : (i32, f32) -> f32
      scf.yield %y, %b : f32, index
    }
    scf.for %i = %k to %k step %k : i32 {
    }
    %s = scf.if %c -> f32 {
      scf.yield %r#0 : f32
    } else {
      scf.yield %x : f32
    }
    scf.if %c {
    } else {
    }
    %w = scf.while (%a = %k) : (i32) -> i32 {
      scf.condition(%c) %a : i32
    } do {
    ^body(%b: i32):
      scf.yield %b : i32
    } attributes {tag}
    scf.while : () -> () {
      scf.condition(%c)
    } do {
      scf.yield
    }
    scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    }
    %p = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        scf.reduce.return %a : f32
      }
    }
    %e = scf.execute_region -> f32 no_inline {
      cf.br ^next
    ^next:
      scf.yield %x : f32
    }
    %t = scf.index_switch %n -> f32
    case 2 {
      scf.yield %x : f32
    }
    default {
      scf.yield %e : f32
    }
    scf.index_switch %n
    case -1 {
      scf.yield
    }
    default {
      scf.yield
    }
    scf.forall (%i, %j) in (4, %n) {
    }
    scf.forall (%i) = (1) to (%n) step (2) {
    }
    %f = constant @external : (i32, f32) -> f32
    %g = call_indirect %f(%k, %x) : (i32, f32) -> f32
    return %s : f32
  }
  func.func @branches(%c: i1, %k: i32) -> i32 {
    cf.assert %c, "it \"holds\"\n"
    cf.cond_br %c weights([1, 9]), ^define, ^define
  ^use(%a: i32):
    %sum = arith.addi %a, %late : i32
    cf.switch %k : i32, [
      default: ^exit,
      -1: ^use(%sum : i32),
      7: ^exit
    ]
  ^define:
    %late = arith.constant 3 : i32
    cf.br ^use(%k : i32)
  ^dead:
    %self = arith.addi %self, %sum : i32
    cf.switch %k : i32, [default: ^exit]
  ^exit:
    return %late : i32
  }
}
