#include "api/cli/cli.h"
#include "app/demo/demo.h"
#include "app/run.h"

int main(int argc, char **argv)
{
    static const Command *const own_commands[] = {&demo_command, &run_command, NULL};
    return cli_main(argc, argv, own_commands);
}
