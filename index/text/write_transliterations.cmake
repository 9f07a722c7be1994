# Usage: cmake -DUCONV=PROGRAM -DOUTPUT=FILE -P write_transliterations.cmake
# Writes the tables of transliterations.h. It lists the characters as C literals, and has ICU
# transliterate that source. Each literal holds one character, so no rule sees any context.

function(append_table declaration first last open close)
  file(APPEND ${OUTPUT}.in "${declaration} = {\n")
  math(EXPR first "${first}")
  math(EXPR last "${last}")
  foreach(character RANGE ${first} ${last})
    math(EXPR digits ${character} OUTPUT_FORMAT HEXADECIMAL)
    string(SUBSTRING ${digits} 2 -1 digits)
    file(APPEND ${OUTPUT}.in "${open}&#x${digits};${close},\n")
  endforeach()
  file(APPEND ${OUTPUT}.in "};\n")
endfunction()

file(WRITE ${OUTPUT}.in "#include \"index/text/transliterations.h\"\n")
append_table("const UChar latin_to_ascii[][LATIN_PLAIN_MAX + 1]" 0x00c0 0x02af "u\"" "\"")
append_table("const UChar32 han_to_simplified[]" 0x3400 0x9fff "U'" "'")
execute_process(
  COMMAND ${UCONV} -f UTF-8 -t UTF-8 -o ${OUTPUT}
          -x "::Hex-Any/XML; ::[:Ll:] Latin-ASCII; ::Traditional-Simplified;" ${OUTPUT}.in
  COMMAND_ERROR_IS_FATAL ANY)
file(SHA256 ${OUTPUT} hash)
string(SUBSTRING ${hash} 0 8 hash)
file(APPEND ${OUTPUT} "const uint32_t transliterations_hash = 0x${hash};\n")
