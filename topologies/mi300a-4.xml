<!-- Four MI300A in a full xGMI mesh. Each has a 200 Gb/s Slingshot NIC, and a switch stands in for that direct path.
     A pair has two links, which RCCL counts as one. Bus ids are made up. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="144">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x120000" vendor="0x1002" device="0x74a0" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="228" gcn="gfx942" gdr="1">
          <xgmi target="0000:22:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:32:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:42:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi0" dev="0" speed="200000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="144">
    <pci busid="0000:20:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:22:00.0" class="0x120000" vendor="0x1002" device="0x74a0" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="228" gcn="gfx942" gdr="1">
          <xgmi target="0000:12:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:32:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:42:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:23:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi1" dev="1" speed="200000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="2" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="144">
    <pci busid="0000:30:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:32:00.0" class="0x120000" vendor="0x1002" device="0x74a0" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="228" gcn="gfx942" gdr="1">
          <xgmi target="0000:12:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:22:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:42:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:33:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi2" dev="2" speed="200000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="3" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="144">
    <pci busid="0000:40:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:42:00.0" class="0x120000" vendor="0x1002" device="0x74a0" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="228" gcn="gfx942" gdr="1">
          <xgmi target="0000:12:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:22:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:32:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:43:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi3" dev="3" speed="200000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
