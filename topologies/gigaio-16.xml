<!-- The GigaIO SuperNode: sixteen MI300X in two xGMI hives, ranks 0-3 with 8-11 and 4-7 with 12-15. Each run of
     four ranks has one PCIe 4 uplink to switch 0000:49:00.0. The 5 GT/s links are inside Broadcom switches and carry
     no limit. The switch tree and bus ids are those that RCCL (ROCm/rccl, commit a05329bd0d) records for it. -->
<system version="2">
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="17">
    <pci busid="0000:45:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:47:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
        <pci busid="0000:49:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
          <pci busid="0000:4b:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
            <pci busid="0000:4d:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:4f:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:51:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:53:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:55:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:57:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="0" rank="0" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:58:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:5b:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:5d:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="1" rank="1" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
            <pci busid="0000:60:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:62:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:64:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:66:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:68:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:6a:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="2" rank="2" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:6b:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:6e:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:70:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="3" rank="3" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
          </pci>
          <pci busid="0000:75:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
            <pci busid="0000:77:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:79:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:7b:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:7d:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:7f:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:81:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="4" rank="4" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:82:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:85:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:87:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="5" rank="5" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
            <pci busid="0000:8a:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:8c:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:8e:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:90:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:92:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:94:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="6" rank="6" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:95:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:98:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:9a:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="7" rank="7" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
          </pci>
          <pci busid="0000:9f:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
            <pci busid="0000:a1:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:a3:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:a5:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:a7:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:a9:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:ab:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="8" rank="8" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:ac:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:af:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:b1:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="9" rank="9" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
            <pci busid="0000:b4:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:b6:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:b8:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:ba:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:bc:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:be:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="10" rank="10" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:c4:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:bf:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:c2:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:c4:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="11" rank="11" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:57:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:5d:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:6a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:70:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ab:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:b1:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:be:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
          </pci>
          <pci busid="0000:c9:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
            <pci busid="0000:cb:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:cd:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:cf:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:d1:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:d3:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:d5:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="12" rank="12" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:d6:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:d9:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:db:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="13" rank="13" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
            <pci busid="0000:de:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
              <pci busid="0000:e0:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                <pci busid="0000:e2:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x0104" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:e4:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:e6:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:e8:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="14" rank="14" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:ee:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                  <pci busid="0000:e9:00.0" class="0x060400" vendor="0x1000" device="0xc030" subsystem_vendor="0x1000" subsystem_device="0x1003" link_speed="5.0 GT/s PCIe" link_width="16">
                    <pci busid="0000:ec:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
                      <pci busid="0000:ee:00.0" class="0x120000" link_speed="32.0 GT/s PCIe" link_width="16">
                        <gpu dev="15" rank="15" sm="304" gcn="gfx942" gdr="0">
                          <xgmi target="0000:81:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:87:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:94:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:9a:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:d5:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:db:00.0" count="1" tclass="0x120000"/>
                          <xgmi target="0000:e8:00.0" count="1" tclass="0x120000"/>
                        </gpu>
                      </pci>
                    </pci>
                  </pci>
                </pci>
              </pci>
            </pci>
          </pci>
        </pci>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD" familyid="175" modelid="17">
    <pci busid="0000:01:00.0" class="0x020000" link_speed="5.0 GT/s PCIe" link_width="4">
      <nic><net name="eth0" dev="0" speed="1000" port="1" guid="0x1" gdr="0"/></nic>
    </pci>
  </cpu>
</system>
