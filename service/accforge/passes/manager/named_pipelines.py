"""Predefined pipelines that are selected by name."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class IllegalOps:
    """The ops that a stage eliminates."""

    # Op names, or `fnmatch` patterns such as `acc.*`.
    names: tuple[str, ...]
    # If not empty, an op is illegal only below an op with one of these names.
    ancestors: tuple[str, ...] = ()
    # If set, an op is illegal only with this property.
    property_name: str | None = None

    @property
    def description(self) -> str:
        names, ancestors = (", ".join(f"'{name}'" for name in group) for group in (self.names, self.ancestors))
        qualifier = f" with the property '{self.property_name}'" if self.property_name else ""
        return names + qualifier + (ancestors and f" inside {ancestors}")


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    passes: tuple[str, ...]
    # Checked after the last pass.
    illegal_ops: tuple[IllegalOps, ...]


@dataclass(frozen=True)
class NamedPipeline:
    summary: str
    stages: tuple[Stage, ...]

    @property
    def passes(self) -> tuple[str, ...]:
        return tuple(text for stage in self.stages for text in stage.passes)

    @property
    def text(self) -> str:
        return ",".join(self.passes)


_CONSTRUCTS = ("acc.parallel", "acc.kernels", "acc.serial")
_COMPUTE_REGION = "acc.compute_region"


def build_stages(*, linked: bool) -> tuple[Stage, ...]:
    """The stages of `acc-to-gpu`, or with `linked`, those of `acc-to-host`, whose input is one file of a program."""

    def if_linked[ItemT](*items: ItemT) -> tuple[ItemT, ...]:
        return items if linked else ()

    def mark_variant(stage: Stage) -> Stage:
        """A stage whose passes depend on `linked` has a name for each variant."""
        summary = f"Run `{stage.name}` for one file of a program."
        return replace(stage, name=f"{stage.name}-linked", summary=summary) if linked else stage

    normalize = Stage(
        "acc-stage-normalize",
        "Check the constructs, repair flang's output, and add the implicit routines, `declare`s and data clauses.",
        (
            *if_linked("acc-prepare-host-binds", "acc-import-symbols{device-type=nvidia}"),
            "acc-check-placement",
            "acc-repair-forced-collapse",
            "acc-check-loop-nests",
            "acc-repair-reduction-identity",
            "acc-lift-internal-procedures{device-type=nvidia}",
            "acc-recover-loops{device-type=nvidia}",
            "acc-implicit-routine{device-type=nvidia}",
            "acc-implicit-declare{mark-implicit=true}",
            _format_pass(
                "acc-implicit-data",
                "enable-combined-loop-implicit-firstprivate=false",
                "remarks=false",
                *if_linked("components=true"),
            ),
            "acc-emit-remarks-data{at-constructs=true}",
            "acc-emit-remarks-private{reductions=true}",
            "openacc-legalize-data-values",
        ),
        (IllegalOps(_CONSTRUCTS, ancestors=_CONSTRUCTS),),
    )
    specialize = Stage(
        "acc-stage-specialize",
        "Separate host code from device code.",
        (
            # Routines are copied for the device before their host versions lose their loops.
            "acc-routine-lowering{device-type=nvidia}",
            "acc-if-clause-lowering",
            "acc-specialize-for-host",
            "acc-legalize-serial",
        ),
        (IllegalOps(("acc.serial",)),),
    )
    parallelize = Stage(
        "acc-stage-parallelize",
        "Decide which loops run in parallel, on which levels, and with which launch sizes.",
        (
            "acc-adopt-loops{device-type=nvidia}",
            "acc-spread-array-syntax",
            "acc-privatize-scalars{device-type=nvidia}",
            "acc-find-reductions{device-type=nvidia}",
            "acc-inherit-reductions{device-type=nvidia}",
            # Independence is proved before tiling hides the subscripts.
            "acc-prove-independence{device-type=nvidia}",
            "acc-split-regions{device-type=nvidia}",
            "acc-loop-tiling{device-type=nvidia grouped=true}",
            "acc-assign-levels{device-type=nvidia}",
            "acc-size-launches{device-type=nvidia}",
        ),
        (IllegalOps(("acc.loop",), ancestors=(*_CONSTRUCTS, _COMPUTE_REGION), property_name="auto_"),),
    )
    lower_constructs = Stage(
        "acc-stage-lower-constructs",
        "Inline recipes, and lower compute constructs to `acc.compute_region` and their loops to `scf`.",
        (
            "acc-recipe-materialization{device-type=nvidia complex-products=true}",
            "acc-optimize-firstprivate-map",
            "offload-livein-value-canonicalization",
            "acc-compute-lowering{device-type=nvidia exact-variables=true}",
            "acc-specialize-for-device",
            "acc-loop-collapse{powers-of-two=true}",
        ),
        (IllegalOps(_CONSTRUCTS), IllegalOps(("acc.loop",), ancestors=("func.func",))),
    )
    map_threads = Stage(
        "acc-stage-map-threads",
        "Lower HLFIR, and map loops, private storage and reductions to blocks and threads.",
        (
            _format_pass("acc-lower-hlfir", *if_linked("keep-host-routines=true")),
            "acc-cache-windows{device-type=nvidia}",
            "acc-partition-loops",
            "acc-place-private-storage{device-type=nvidia}",
            "acc-synchronize-teams{device-type=nvidia}",
            "acc-lower-reductions{device-type=nvidia}",
        ),
        (IllegalOps(("acc.reduction_combine_region",), ancestors=(_COMPUTE_REGION,)),),
    )
    outline = Stage(
        "acc-stage-outline",
        "Move routines and globals into one `gpu.module`, and outline each compute region into a kernel.",
        (
            "acc-routine-to-gpu-func{device-type=nvidia}",
            *if_linked("acc-dispatch-host-binds"),
            "acc-bind-routine{device-type=nvidia}",
            "acc-declare-gpu-module-insertion",
            "acc-cg-to-gpu{device-type=nvidia source-lang=openacc gpu-module=acc_gpu_module placed=true}",
            "offload-target-verifier",
            "gpu-kernel-outlining{describe-memory=true}",
            "acc-declare-action-conversion",
        ),
        (IllegalOps((_COMPUTE_REGION,)), IllegalOps(("gpu.launch",), ancestors=("func.func",))),
    )
    lower_host = Stage(
        "acc-stage-lower-host",
        "Lower host code to calls of the runtime, and embed the device code.",
        ("acc-to-runtime-calls{linked=true}", "acc-embed-device-code"),
        (IllegalOps(("acc.*", "gpu.*")),),
    )
    return (
        mark_variant(normalize),
        specialize,
        parallelize,
        lower_constructs,
        mark_variant(map_threads),
        mark_variant(outline),
        *if_linked(lower_host),
    )


def _format_pass(name: str, *options: str) -> str:
    return f"{name}{{{' '.join(options)}}}" if options else name


_FULL_PIPELINES = {
    "acc-to-gpu": NamedPipeline(
        "Turn OpenACC compute constructs into outlined GPU kernels.", build_stages(linked=False)
    ),
    "acc-to-host": NamedPipeline(
        "Turn one file into host IR for flang, with its device code embedded.", build_stages(linked=True)
    ),
}
NAMED_PIPELINES = _FULL_PIPELINES | {
    stage.name: NamedPipeline(stage.summary, (stage,)) for full in _FULL_PIPELINES.values() for stage in full.stages
}
