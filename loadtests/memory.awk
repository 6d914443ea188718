# Summarises lines of MICROSECONDS PROCESS MEGABYTES. If `marks` holds two times in milliseconds, it fails when a
# process grows between them by more than a tenth and 16 MB, which leaves room for an allocator's ups and downs.

BEGIN { is_marked = split(marks, mark) == 2 }

!($2 in first) { names[++count] = $2; first[$2] = $3 }
{ last[$2] = $3; if ($3 > peak[$2]) peak[$2] = $3 }
is_marked && $1 / 1000 >= mark[1] && $1 / 1000 <= mark[2] {
  if (!($2 in start)) start[$2] = $3
  if ($3 > most[$2]) most[$2] = $3
}

function row(name, a, b, c, d, e, note) {
  printf "%-18s %7.1f %7.1f %7.1f", name, a, b, c
  if (is_marked) printf " %13.1f %12.1f%s", d, e, note
  print ""
}

END {
  printf "%-18s %7s %7s %7s%s\n", "Memory, MB", "First", "Peak", "Last", is_marked ? "  Steady: first  Steady: peak" : ""
  for (at = 1; at <= count; at++) {
    name = names[at]
    grew = is_marked && (!(name in start) || most[name] > 1.1 * start[name] + 16)
    failed += grew
    row(name, first[name], peak[name], last[name], start[name], most[name], grew ? "  not flat" : "")
    sum[1] += first[name]; sum[2] += peak[name]; sum[3] += last[name]; sum[4] += start[name]; sum[5] += most[name]
  }
  row("Sum", sum[1], sum[2], sum[3], sum[4], sum[5], "")
  exit failed > 0
}
