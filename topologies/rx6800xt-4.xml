<!-- Four Radeon RX 6800 XT in the PCIe 4 slots of one AMD CPU, with 10 Gb/s Ethernet. Bus ids are made up. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="17">
    <pci busid="0000:12:00.0" class="0x030000" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="0" rank="0" sm="72" gcn="gfx1030" gdr="0"/>
    </pci>
    <pci busid="0000:22:00.0" class="0x030000" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="1" rank="1" sm="72" gcn="gfx1030" gdr="0"/>
    </pci>
    <pci busid="0000:32:00.0" class="0x030000" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="2" rank="2" sm="72" gcn="gfx1030" gdr="0"/>
    </pci>
    <pci busid="0000:42:00.0" class="0x030000" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="3" rank="3" sm="72" gcn="gfx1030" gdr="0"/>
    </pci>
    <pci busid="0000:60:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="4">
      <nic><net name="eth0" dev="0" speed="10000" port="1" guid="0x1" gdr="0"/></nic>
    </pci>
  </cpu>
</system>
