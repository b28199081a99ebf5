"""The parameters that ADIOS2 2.12's writers read. ADIOS2 ignores any other name in silence."""

from ckptlab.errors import suggestion

_EVERY_ENGINE = (
    "AggregatorRatio",
    "AsyncOpen",
    "InitialBufferSize",
    "NumAggregators",
    "StatsLevel",
    "Threads",
    "Verbose",
)
_BP3_AND_BP4 = (
    *("BufferGrowthFactor", "CollectiveMetadata", "FlushStepsCount", "MaxBufferSize"),
    *("Profile", "StatsBlockSize", "SubStreams"),
)
_BP5 = (
    *("AggregationType", "AsyncWrite", "BufferChunkSize", "BufferVType", "DirectIO", "DirectIOAlignBuffer"),
    *("DirectIOAlignOffset", "EnableWriterRerouting", "GrowthFactor", "MaxOpenFilesAtOnce", "MaxShmSize"),
    *("MetadataThreads", "MinDeferredSize", "NumSubFiles", "OneLevelGatherRanksLimit", "ReroutingThresholdFactor"),
    *("StripeSize", "UseOneTimeAttributes", "UseSelectiveMetadataAggregation"),
)
_WRITING_ELSEWHERE = ("burstbuffer", "nodelocal", "s3", "datafiletransport", "remote")


def checked_parameters(parameters: dict[str, str], engine: str) -> dict[str, str]:
    """With each name in its usual spelling, since ADIOS2 takes any letter case."""
    known = {name.lower(): name for name in (*_EVERY_ENGINE, *(_BP5 if engine == "BP5" else _BP3_AND_BP4))}
    for name, value in parameters.items():
        if name.lower().startswith(_WRITING_ELSEWHERE):
            raise ValueError(f"has {name}, which sends the data where ckptlab can neither flush nor check it.")
        if name.lower() not in known:
            raise ValueError(f"has {name}, which {engine} would ignore. {suggestion(name, known.values())}")
        if name.lower() == "numaggregators" and not value.isdecimal():
            raise ValueError(f"has {name}: {value}, but that must be a whole number.")
    return {known[name.lower()]: value for name, value in parameters.items()}
