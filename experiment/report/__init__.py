"""Reports: self-contained HTML files of sessions and studies."""
