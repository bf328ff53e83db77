<!-- A guess: eight RTX 4090 in the PCIe 4 slots of two unknown CPUs. -->
<system version="2">
  <cpu numaid="0" arch="x86_64">
    <pci busid="0000:12:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="0" rank="0" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:22:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="1" rank="1" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:32:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="2" rank="2" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:42:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="3" rank="3" sm="89" gdr="1"/>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64">
    <pci busid="0000:52:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="4" rank="4" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:62:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="5" rank="5" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:72:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="6" rank="6" sm="89" gdr="1"/>
    </pci>
    <pci busid="0000:82:00.0" class="0x030200" vendor="0x10de" device="0x2684" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="7" rank="7" sm="89" gdr="1"/>
    </pci>
  </cpu>
</system>
