-- PostgreSQL refuses to update a published table that has no key.
ALTER TABLE wonder_nodes ADD PRIMARY KEY (last_number);
