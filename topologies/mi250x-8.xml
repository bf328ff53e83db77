<!-- Four MI250X, which are eight GPUs to the runtime, wired as in an HPE Cray EX235a node (Frontier, LUMI). Each package
     has a 200 Gb/s Slingshot NIC, and a switch stands in for that direct path. Bus ids are made up. -->
<system version="2">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="48">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="0" rank="0" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:22:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:72:00.0" count="2" tclass="0x120000"/>
          <xgmi target="0000:32:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:22:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="1" rank="1" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:12:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:42:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:62:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi0" dev="0" speed="200000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="48">
    <pci busid="0000:30:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:32:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="2" rank="2" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:42:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:52:00.0" count="2" tclass="0x120000"/>
          <xgmi target="0000:12:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:42:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="3" rank="3" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:32:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:22:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:82:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:33:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi1" dev="1" speed="200000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="2" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="48">
    <pci busid="0000:50:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:52:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="4" rank="4" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:62:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:32:00.0" count="2" tclass="0x120000"/>
          <xgmi target="0000:72:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:62:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="5" rank="5" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:52:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:22:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:82:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:53:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi2" dev="2" speed="200000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="3" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="48">
    <pci busid="0000:70:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:72:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="6" rank="6" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:82:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:12:00.0" count="2" tclass="0x120000"/>
          <xgmi target="0000:52:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:82:00.0" class="0x120000" vendor="0x1002" device="0x7408" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="7" rank="7" sm="110" gcn="gfx90a" gdr="1">
          <xgmi target="0000:72:00.0" count="4" tclass="0x120000"/>
          <xgmi target="0000:42:00.0" count="1" tclass="0x120000"/>
          <xgmi target="0000:62:00.0" count="1" tclass="0x120000"/>
        </gpu>
      </pci>
      <pci busid="0000:73:00.0" class="0x020000" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="cxi3" dev="3" speed="200000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
