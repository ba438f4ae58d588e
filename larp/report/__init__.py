"""What people read: sentences, tables, charts and the report page."""
