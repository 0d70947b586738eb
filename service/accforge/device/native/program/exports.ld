/* What an executable exports, for the images that it embeds. */
{ accforge_*; };
