/** How demand is coloured and explained. */

/** Each holds the percentages up to `most`. `weight` widens a line, for those who see no colour. */
export const LEVELS = [
  { most: 25, color: "series-5", weight: 0.45 },
  { most: 50, color: "series-2", weight: 0.6 },
  { most: 75, color: "series-6", weight: 0.75 },
  { most: 100, color: "series-1", weight: 0.9 },
  { most: 200, color: "heat", weight: 1.1 },
  { most: Infinity, color: "bad", weight: 1.35 },
] as const;

export function levelOf(percent: number): (typeof LEVELS)[number] {
  return LEVELS.find((level) => percent <= level.most) ?? LEVELS[0];
}

export function explainDemand(capacity: number): string {
  return (
    "Demand is what would flow over a link if every transfer went at its source's pace, against " +
    `the ${capacity} bytes a cycle that the link can carry. Above 100%, transfers wait for each ` +
    "other. Utilisation is what does flow, and never passes 100%."
  );
}
