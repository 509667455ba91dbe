import type { ReactNode } from "react";

/** The head of a short table whose first column names what the others count. */
export function Head({ titles: [first, ...rest] }: { titles: string[] }): ReactNode {
  return (
    <thead>
      <tr>
        <th>{first}</th>
        {rest.map((title) => (
          <th key={title} className="number">
            {title}
          </th>
        ))}
      </tr>
    </thead>
  );
}
