/** What to call a trace's own duration. */
export function recordedBy(origin: string | null): string {
  if (origin === "modelled") return "In the emulator";
  return origin === "simulated" ? "In a simulator" : "Measured";
}
