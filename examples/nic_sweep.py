"""How many NICs does a node need? Sweeps their number on 16 MI300X nodes."""
import pandas
import ringcast

table = pandas.DataFrame(ringcast.run({
    "system": {"topology": "mi300x-8", "nodes": 16},
    "workload": {"collective": {"kind": "all_reduce", "sizes": "8G"}},
    "sweep": {"system.set.nic.count": [1, 2, 4, 8]},
}))
print(table[["nic.count", "busbw_GBps", "time_us", "low_us", "high_us"]].round())
