/* Moves static initializers to where the dynamic loader does not look. The runner calls them once it is confined. */
SECTIONS {
  .accforge_init : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array)) }
} INSERT BEFORE .data;
