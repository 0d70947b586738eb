#early = loc("early.f90":3:4)
#band = affine_set<(i)[n] : (i >= 0, n - i - 1 >= 0, i mod 2 == 0)>
"demo.values"() <{kept = 1 : i32}> {
  list = [1, 2 : i32, 2.5, 0.5 : f32, "caf\C3\A9", "\FF\\", unit, @a::@"b c", i1, {z, a = 1}],
  arrays = [array<i32>, array<i1: true, false>, array<f32: 1.5, 0x7F800000>],
  dense = [dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>, dense<> : tensor<0xf32>, dense<"0x01000200"> : vector<2xi16>],
  "odd key" = #demo.thing<"x", [1 -> 2]>,
  opaque = #demo<thing 4>,
  set = #band,
  maps = [affine_map<(i) -> (-i, i * 2 - 1)>, affine_map<() -> (0)>],
  types = [!demo.box<i32>, tuple<>, tensor<*xf16>, vector<[4]x2xbf16>, (i32) -> (() -> ()), si8, ui64, none],
  where = loc("attribute.f90":1:2)
} : () -> ()
func.func @located(%a: i32 loc(#early), %b: i32 loc(#late)) {
  %0:2 = "demo.pair"(%a) : (i32) -> (i32, i32) loc(callsite("inner"("a.f90":1:2) at "b.f90":3:4))
  "demo.graph"() ({
    "demo.use"(%later) : (i32) -> () loc(fused["a.f90":1:2, unknown, "named", "a.f90":1:2])
    %later = "demo.define"(%0#1) : (i32) -> i32 loc(fused<"why">[#early])
  }, {
  }, {
  ^empty:
  }) : () -> () loc(unknown)
  "demo.jump"()[^next] : () -> () loc("c.f90":5:6 to :9)
^next(%c: f32 loc("c.f90":5:6 to 7:8)):
  return loc(#late)
} loc("line.f90":12)
#late = loc("late.f90":8:9)
