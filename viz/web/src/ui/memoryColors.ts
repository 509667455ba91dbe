/** The colour of each kind of buffer, the same on every page. */

export const CIRCULAR_COLOR = "series-5";

export const ROLE_COLORS = {
  operand: "series-0",
  temporary: "series-4",
  needed_later: "series-2",
  stale: "series-1",
  unread: "series-7",
};

export const LAYOUT_COLORS = {
  interleaved: "series-0",
  height_sharded: "series-3",
  width_sharded: "series-2",
  block_sharded: "series-4",
  nd_sharded: "series-6",
  single_bank: "series-7",
  unknown: "faint",
};
