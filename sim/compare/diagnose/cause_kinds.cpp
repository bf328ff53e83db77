#include "sim/compare/diagnose/cause_kinds.h"

#include <array>

namespace ringcast {
namespace {

constexpr std::array<CauseFacts, 14> kCauseFacts{{
    {"topology", "its dump lacks a part", false, 0, "dump the topology again, with NCCL_TOPO_DUMP_FILE=topo.xml",
     "reseat or replace what the dump lacks"},
    {"slow_link", "a slow link or NIC", false, 0.2,
     "TransferBench p2p within a node (diagnose reads it); ibstat and ib_write_bw for each NIC",
     "reseat or replace the cable, the NIC or the GPU's module"},
    {"dead_link", "a GPU link is down", false, 0.2, "amd-smi xgmi or nvidia-smi nvlink -s; or a dump with --expect",
     "reset the GPUs; if the link stays down, replace the module"},
    {"narrow_pcie", "a narrow PCIe slot", false, 0.25, "lspci -vvv, and compare LnkSta with LnkCap",
     "reseat the card or its riser, and check the slot's BIOS settings"},
    {"p2p_off", "P2P is off", true, 0, "nvidia-smi topo -p2p p or amd-smi topology; NCCL_DEBUG=INFO says 'via SHM'",
     "unset NCCL_P2P_DISABLE and NCCL_P2P_LEVEL; on AMD PCIe cards, set HSA_FORCE_FINE_GRAIN_PCIE=1"},
    {"gdr_off", "GPUDirect RDMA is off", true, 0.05,
     "lsmod | grep peer; ib_write_bw on GPU memory; NCCL_DEBUG=INFO lacks 'GDRDMA' after 'via NET'",
     "load the peer-memory module (modprobe nvidia-peermem, or amdgpu's own), or enable DMA-BUF"},
    {"fewer_nics", "too few NICs in use", true, 0.05, "ibstat; NCCL_DEBUG=INFO lists the ports after 'NET/IB : Using'",
     "bring every port up, and let NCCL_IB_HCA list all the back-end ports and no other"},
    {"few_channels", "too few channels", true, 0.4, "NCCL_DEBUG=INFO counts the 'coll channels'",
     "unset NCCL_MAX_NCHANNELS and NCCL_MAX_CTAS, also in nccl.conf or rccl.conf"},
    {"one_ring", "the library uses one ring", true, 0, "NCCL_GRAPH_DUMP_FILE=graph.xml, and give that as --graph",
     "run on 2, 4 or all GPUs of the mesh; the hardware is not at fault"},
    {"slow_gpu", "a throttled GPU", false, 0.6, "amd-smi metric or nvidia-smi dmon, during the run",
     "check its cooling and its power limit"},
    {"launch", "one process drives all GPUs", true, 0, "look at the run's -g option",
     "start one process for each GPU (-g 1), or give --launch single-process"},
    {"sockets", "TCP sockets in place of RDMA", true, 0,
     "ibv_devinfo inside the job; NCCL_DEBUG=INFO says 'via NET/Socket'",
     "give the job its RDMA devices, their libraries and its network plugin; unset NCCL_IB_DISABLE"},
    {"acs_iommu", "ACS or the IOMMU", true, 0, "lspci -vvv | grep 'ACSCtl.*SrcValid+'; cat /proc/cmdline",
     "turn ACS off on the PCIe switches and boot with iommu=pt; in a virtual machine, enable ATS"},
    {"nvls_off", "NVLink SHARP (NVLS) is off", true, 0,
     "systemctl status nvidia-fabricmanager; Fabric in nvidia-smi -q",
     "restart the fabric manager and reset the GPUs; unset NCCL_NVLS_ENABLE"},
}};

}  // namespace

const CauseFacts& facts_of(CauseKind kind) { return kCauseFacts.at(static_cast<std::size_t>(kind)); }

}  // namespace ringcast
