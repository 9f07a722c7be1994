/* Shows a replay's progress and notes beside a call's rows. */
#pragma once

#include "api/command/command.h"

/* It borrows `call`, and stops the replay once the call is cancelled or its reader has left. */
ReplayObserver progress_observer(Call *call);
