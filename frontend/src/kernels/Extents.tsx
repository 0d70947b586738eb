/** The sizes of a grid or a block, without the trailing ones. */
export function Extents({ sizes }: { sizes: readonly (number | null)[] }) {
  const shown = sizes.slice(0, Math.max(sizes.findLastIndex((size) => size !== 1) + 1, 1));
  const formatSizes = (list: typeof sizes, unknown: string) => list.map((size) => size ?? unknown).join(" × ");
  return <span title={`x, y, z: ${formatSizes(sizes, "known at run time")}`}>{formatSizes(shown, "?")}</span>;
}
