<!-- One tray of a GB200 NVL72: two Grace CPUs, four GPUs on the rack's NVSwitches, and a 400 Gb/s NIC for each.
     A whole rack is 18 nodes with a scale-up of 18. A switch stands in for each direct path to a NIC. Bus ids are made up. -->
<system version="2">
  <cpu numaid="0" arch="arm64">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x030200" vendor="0x10de" device="0x2941" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="100" gdr="1">
          <nvlink target="0000:e0:00.0" count="18" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="ib0" dev="0" speed="400000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:20:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:22:00.0" class="0x030200" vendor="0x10de" device="0x2941" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="100" gdr="1">
          <nvlink target="0000:e0:00.0" count="18" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:23:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="ib1" dev="1" speed="400000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="arm64">
    <pci busid="0000:30:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:32:00.0" class="0x030200" vendor="0x10de" device="0x2941" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="100" gdr="1">
          <nvlink target="0000:e0:00.0" count="18" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:33:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="ib2" dev="2" speed="400000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:40:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:42:00.0" class="0x030200" vendor="0x10de" device="0x2941" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="100" gdr="1">
          <nvlink target="0000:e0:00.0" count="18" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:43:00.0" class="0x020000" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="ib3" dev="3" speed="400000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
