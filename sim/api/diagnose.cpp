#include "include/ringcast/diagnose.h"

#include "sim/api/specs.h"
#include "sim/report/text/diagnosis_report.h"

namespace ringcast {

Findings v1::diagnose_logs(const SystemSpec& system, const DiagnoseSpec& spec) {
  return with_public_errors([&] {
    DiagnoseRequest request{options_of(system), spec.expect, spec.collective, spec.tolerance};
    std::swap(request.hosts, request.system.hosts);
    const Diagnosis diagnosis = diagnose(request, read_fleet_logs(spec.logs));
    Findings findings{!diagnosis.failed(), {}, diagnosis.warnings, diagnosis_json(diagnosis)};
    for (const HostDiagnosis& host : diagnosis.hosts)
      findings.hosts.push_back(
          {host.name, std::string(name_of(host.verdict)), host.kind, host.cause, host.check, host.cure});
    return findings;
  });
}

}  // namespace ringcast
