typedef int window_placeholder;
