<!-- Made up: four gfx90a in an xGMI mesh, each with a NIC. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="1">
    <pci busid="0000:10:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:11:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="0" rank="0" sm="110" gcn="gfx90a" gdr="1"><xgmi target="0000:21:00.0" count="1" tclass="0x038000"/><xgmi target="0000:31:00.0" count="1" tclass="0x038000"/><xgmi target="0000:41:00.0" count="1" tclass="0x038000"/></gpu>
      </pci>
      <pci busid="0000:12:00.0" link_speed="16 GT/s" link_width="16">
        <nic><net name="mlx5_0" dev="0" speed="200000" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:20:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:21:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="1" rank="1" sm="110" gcn="gfx90a" gdr="1"><xgmi target="0000:11:00.0" count="1" tclass="0x038000"/><xgmi target="0000:31:00.0" count="1" tclass="0x038000"/><xgmi target="0000:41:00.0" count="1" tclass="0x038000"/></gpu>
      </pci>
      <pci busid="0000:22:00.0" link_speed="16 GT/s" link_width="16">
        <nic><net name="mlx5_1" dev="1" speed="200000" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="1">
    <pci busid="0000:30:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:31:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="2" rank="2" sm="110" gcn="gfx90a" gdr="1"><xgmi target="0000:11:00.0" count="1" tclass="0x038000"/><xgmi target="0000:21:00.0" count="1" tclass="0x038000"/><xgmi target="0000:41:00.0" count="1" tclass="0x038000"/></gpu>
      </pci>
      <pci busid="0000:32:00.0" link_speed="16 GT/s" link_width="16">
        <nic><net name="mlx5_2" dev="2" speed="200000" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:40:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:41:00.0" link_speed="16 GT/s" link_width="16">
        <gpu dev="3" rank="3" sm="110" gcn="gfx90a" gdr="1"><xgmi target="0000:11:00.0" count="1" tclass="0x038000"/><xgmi target="0000:21:00.0" count="1" tclass="0x038000"/><xgmi target="0000:31:00.0" count="1" tclass="0x038000"/></gpu>
      </pci>
      <pci busid="0000:42:00.0" link_speed="16 GT/s" link_width="16">
        <nic><net name="mlx5_3" dev="3" speed="200000" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
