<!-- Made up for docs/guides/diagnose.md: a sound node of eight MI300X, laid out as NCCL_TOPO_DUMP_FILE writes it. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:01:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:05:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:06:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_0" dev="0" speed="400000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:22:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:26:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:27:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_1" dev="1" speed="400000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:42:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:46:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:47:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_2" dev="2" speed="400000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:61:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:65:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:66:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_3" dev="3" speed="400000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:81:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:85:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="4" rank="4" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:86:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_4" dev="4" speed="400000" port="1" guid="0x5" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:a2:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:a6:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="5" rank="5" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:a7:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_5" dev="5" speed="400000" port="1" guid="0x6" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:c2:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:c6:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="6" rank="6" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:e5:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:c7:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_6" dev="6" speed="400000" port="1" guid="0x7" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:e1:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:e5:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="7" rank="7" sm="304" gcn="gfx942" gdr="1">
          <xgmi target="0000:05:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:26:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:46:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:65:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:85:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:a6:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:c6:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:e6:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_7" dev="7" speed="400000" port="1" guid="0x8" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
