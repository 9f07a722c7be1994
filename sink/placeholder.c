typedef int sink_placeholder;
