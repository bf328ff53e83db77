#include "sim/cli/subcommands.h"

// NOLINTNEXTLINE(bugprone-exception-escape): run_program calls the lambda, and catches what it throws.
int main(int argc, char** argv) {
  using namespace ringcast;
  return run_program(argc, argv, [](Command& root) {
    add_topo(root);
    add_predict(root);
    add_kernel(root);
    add_calibrate(root);
    add_diagnose(root);
    add_run(root);
    add_check(root);
    add_validate(root);
    add_tune(root);
    add_completion(root);
    add_man(root);
  });
}
