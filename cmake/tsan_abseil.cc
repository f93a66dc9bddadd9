// Under TSan, Abseil's header expects this function in its library, which was built without TSan and has it empty.
#include "absl/synchronization/mutex.h"

void absl::Mutex::Dtor() {}
