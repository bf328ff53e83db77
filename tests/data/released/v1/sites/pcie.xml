<!-- Made up: two bridged pairs of sm86, one pair on each socket. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:10:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:11:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="0" rank="0" sm="86" gdr="1"><nvlink target="0000:21:00.0" count="4" tclass="0x038000"/></gpu>
      </pci>
    </pci>
    <pci busid="0000:20:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:21:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="1" rank="1" sm="86" gdr="1"><nvlink target="0000:11:00.0" count="4" tclass="0x038000"/></gpu>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:30:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:31:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="2" rank="2" sm="86" gdr="1"><nvlink target="0000:41:00.0" count="4" tclass="0x038000"/></gpu>
      </pci>
    </pci>
    <pci busid="0000:40:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:41:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="3" rank="3" sm="86" gdr="1"><nvlink target="0000:31:00.0" count="4" tclass="0x038000"/></gpu>
      </pci>
    </pci>
  </cpu>
</system>
