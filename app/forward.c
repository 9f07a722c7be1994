#include "app/forward.h"

bool forward_group(const Arguments *from, const Parameter *group, Arguments *to, GError **error)
{
    for (const Parameter *parameter = group; parameter->name; parameter++) {
        for (const char *const *value = arguments_list(from, parameter->name); *value; value++) {
            if (!arguments_add(to, parameter->name, *value, error))
                return false;
        }
    }
    return true;
}
