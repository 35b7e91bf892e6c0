"""From the LMS's download to `submitted/`, and from grades back to the LMS's sheet."""
