<!-- Eight Radeon Pro V620, four under each of two PCIe 4 switches of one EPYC Rome, with 10 Gb/s Ethernet.
     Bus ids are made up. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="143" modelid="49">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:22:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:32:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:42:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
    </pci>
    <pci busid="0000:50:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:52:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="4" rank="4" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:62:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="5" rank="5" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:72:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="6" rank="6" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
      <pci busid="0000:82:00.0" class="0x038000" vendor="0x1002" device="0x73a1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="7" rank="7" sm="72" gcn="gfx1030" gdr="0"/>
      </pci>
    </pci>
    <pci busid="0000:93:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="4">
      <nic><net name="eth0" dev="0" speed="10000" port="1" guid="0x1" gdr="0"/></nic>
    </pci>
  </cpu>
</system>
