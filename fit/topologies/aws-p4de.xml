<!-- An AWS p4de.24xlarge: eight A100 on NVSwitches, and a 100 Gb/s EFA port for each two, under PCIe 3 switches. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="85">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="8.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:22:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="16">
        <nic><net name="rdmap0" dev="0" speed="100000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:30:00.0" class="0x060400" link_speed="8.0 GT/s PCIe" link_width="16">
      <pci busid="0000:32:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:42:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:33:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="16">
        <nic><net name="rdmap1" dev="1" speed="100000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="85">
    <pci busid="0000:50:00.0" class="0x060400" link_speed="8.0 GT/s PCIe" link_width="16">
      <pci busid="0000:52:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="4" rank="4" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:62:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="5" rank="5" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:53:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="16">
        <nic><net name="rdmap2" dev="2" speed="100000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:70:00.0" class="0x060400" link_speed="8.0 GT/s PCIe" link_width="16">
      <pci busid="0000:72:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="6" rank="6" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:82:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="8.0 GT/s PCIe" link_width="16">
        <gpu dev="7" rank="7" sm="80" gdr="1">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:73:00.0" class="0x020000" link_speed="8.0 GT/s PCIe" link_width="16">
        <nic><net name="rdmap3" dev="3" speed="100000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
