# Sums up the output of `ringcast-fit score` as a table, by kind of machine. Within a machine every series weighs the
# same, and within a kind every machine.
function add(figure, value) {
  sum[figure, $1, $2, $3] += value
  count[figure, $1, $2, $3]++
}
# The mean over the machines of `kind`, or of all kinds.
function mean(figure, kind,    key, part, total, series, machine, all, machines) {
  for (key in sum) {
    split(key, part, SUBSEP)
    if (part[1] != figure || (kind != "all" && part[2] != kind)) continue
    total[part[3]] += sum[key] / count[key]
    series[part[3]]++
  }
  for (machine in total) {
    all += total[machine] / series[machine]
    machines++
  }
  counted = machines
  return machines ? sprintf("%.1f%%", 100 * all / machines) : "-"
}
function row(kind,    inside) {
  inside = mean("inside", kind)
  printf "| %s | %d", kind, counted
  printf " | %s | %s | %s | %s |\n", mean("large", kind), mean("small", kind), inside, mean("width", kind)
}

BEGIN { FS = "," }
{
  if (!seen[$1]++) kinds[++kind_count] = $1
  error = $6 / $5 - 1
  add($4 >= 4194304 ? "large" : "small", error < 0 ? -error : error)
  add("inside", $7 <= $5 && $5 <= $8)
  add("width", ($8 - $7) / 2 / $6)
}
END {
  print "| Kind of machine | Machines | Error from 4 MiB | Below 4 MiB | Inside the band | Half-width of the band |"
  print "|---|---|---|---|---|---|"
  for (i = 1; i <= kind_count; i++) row(kinds[i])
  row("all")
}
