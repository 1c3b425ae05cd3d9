# Prints what report.jq made as a table.
def figure: if . == 0 then "0" else pow(10; [2 - (log10 | floor), 0] | max) as $scale | . * $scale | round / $scale | tostring end;
def spread: if . then "\(.median | figure) (\(.min | figure)-\(.max | figure))" else "-" end;
def pad($width): . + ([range($width - length) | " "] | add);

([.measures[].ratios | keys[]] | unique) as $others
| [["", "", "n", "yard", ($others[] | ., "yard / \(.)"), ""],
   (.measures[] | [.name, .unit, (.sides.yard.samples | tostring), (.sides.yard | spread),
                   ($others[] as $side | (.sides[$side], .ratios[$side]) | spread),
                   if .ratios.baseline.median > 1.1 then "over 10% worse" else "" end])] as $rows
| ($rows | transpose | map(map(length) | max + 2)) as $widths
| "Accelerator: \(.accel).\(if .baseline == "" then "" else " Baseline: \(.baseline)." end)",
  "Each figure is a median with its range. A ratio's range is over the rounds, and below 1 favours yard.",
  ($rows[] | [range(length) as $i | .[$i] | pad($widths[$i])] | add | sub(" +$"; ""))
