#include "sim/cli/system_options.h"

namespace ringcast {

void add_system_options(Command& command, SystemOptions& options, bool needs_topology) {
  const std::string topology =
      "A topology XML file or a shipped one; with --model, also nvidia-smi, rocm-smi or amd-smi text, or a debug log";
  if (needs_topology) command.required("--topology", options.topology, topology);
  if (!needs_topology) command.option("--topology", options.topology, topology);
  command.option("--model", options.model, "A shipped model or a calibrated file; default by the topology's GPU");
  command.option(
      "--node-type", options.node_types,
      "Nodes that differ from --topology, as NODES=TOPOLOGY[,model=MODEL], such as 2-3=mi325x-8; repeatable");
  command.option("--set", options.set, "A what-if, as TARGET.PROPERTY=VALUE; repeatable");
  add_job_options(command, options);
  command.option("--msccl", options.msccl, "Run this MSCCL program for the sizes that it takes; repeatable");
}

void add_size_options(Command& command, SizeOptions& sizes) {
  command.option("--sizes", sizes.list, "Sizes such as 1K,4M; K, M and G are powers of 1024");
  command.option("-b,--minbytes", sizes.smallest, "The smallest size of a sweep (default 8)");
  command.option("-e,--maxbytes", sizes.largest, "The largest size of a sweep (default 8G)");
  command.option("-f,--stepfactor", sizes.factor, "The factor between sizes of a sweep (default 2)");
}

void add_hosts_option(Command& command, SystemOptions& options) {
  command.option("--hosts", options.hosts, "The job's hosts in rank order: a list such as node[01-16], or a host file");
}

void add_job_options(Command& command, SystemOptions& options) {
  command.option("--nodes", options.nodes, "Copies of the machine (default 1)");
  command.option("--gpus", options.gpus, "On each node, the first few GPUs (4) or a list (0,2,5); default all");
  command.option("--ranks", options.ranks, "Only these ranks take part, numbered node by node (0,8,16-23)");
  command.option("--network", options.network,
                 "non-blocking (default), rail, fat-tree, or a Slurm, ibnetdiscover or iblinkinfo file; then "
                 "settings, as in fat-tree,oversubscription=2,routing=ecmp");
  command.option("--placement", options.placement,
                 "Which of the network's hosts the job has: packed (default), random or random:SEED");
  command.option("--transport", options.transport,
                 "The network's, such as infiniband or roce; default by the NICs or the model");
  command.option(
      "--scale-up", options.scale_up,
      "Each so many nodes share one GPU switch, as in an NVLink rack (default 1); or block, for Slurm's blocks");
  command.option("--launch", options.launch, "process-per-gpu (default), single-process or graph");
  command.option("--library", options.library, "Such as rccl-2.22 or nccl-2.29; default the model's");
  command.option("--env", options.env, "An RCCL or NCCL variable, as NAME=VALUE; repeatable");
  command.option("--env-file", options.env_file, "An rccl.conf or nccl.conf; --env wins over it");
  command.option("--graph", options.graph, "Take rings and trees from this graph dump");
  command.option("--tuner", options.tuner, "Obey this tuner CSV");
}

}  // namespace ringcast
