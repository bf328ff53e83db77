#!/bin/sh
# Prints the topology of eight MI300X in CPX mode: 64 partitions, each of which lists a link to every other.
awk 'function bus_id(rank) { return sprintf("0000:%d2:00.%d", rank / 8 + 1, rank % 8) }
BEGIN {
  print "<system version=\"2\"><cpu numaid=\"0\" arch=\"x86_64\" vendor=\"AuthenticAMD\" familyid=\"175\" modelid=\"17\">"
  for (rank = 0; rank < 64; rank++) {
    printf "<pci busid=\"%s\" link_speed=\"32 GT/s\" link_width=\"16\">", bus_id(rank)
    printf "<gpu dev=\"%d\" rank=\"%d\" sm=\"38\" gcn=\"gfx942\">", rank, rank
    for (peer = 0; peer < 64; peer++) {
      if (peer != rank) printf "<xgmi target=\"%s\" count=\"1\" tclass=\"0x120000\"/>", bus_id(peer)
    }
    print "</gpu></pci>"
  }
  print "</cpu></system>"
}'
