<!-- Four L4 on two EPYC 7542, one on the first and three on the second, as its source describes it. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="143" modelid="49">
    <pci busid="0000:12:00.0" class="0x030200" vendor="0x10de" device="0x27b8" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="0" rank="0" sm="89" gdr="1"/>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD" familyid="143" modelid="49">
    <pci busid="0000:22:00.0" class="0x030200" vendor="0x10de" device="0x27b8" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="1" rank="1" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:32:00.0" class="0x030200" vendor="0x10de" device="0x27b8" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="2" rank="2" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:42:00.0" class="0x030200" vendor="0x10de" device="0x27b8" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="3" rank="3" sm="89" gdr="1"/>
    </pci>
  </cpu>
</system>
