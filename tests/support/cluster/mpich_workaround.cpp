// Preloaded into programs that use Debian's MPICH between hosts, where it runs UCX over TCP.
#include <dlfcn.h>
#include <sched.h>

extern "C" {

// A waiting rank spins, and would take the core from the rank or the server that it waits for.
unsigned ucp_worker_progress(void* worker) {
  static auto* const progress =
      reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const auto event_count = progress(worker);
  if (event_count == 0) sched_yield();
  return event_count;
}

// MPI_Finalize can hang here, also in a program that does nothing else.
void* ucp_disconnect_nb(void* /*endpoint*/) {
  return nullptr;
}
}
