cases:
  flavor:
    admin: true
    resources:
      plain: {Nova::Flavor: {ram: 64, vcpus: 1}}
      size:
        Nova::Flavor:
          {name: judged, flavorid: judged-1, ram: 128, vcpus: 2, disk: 1, swap: 16, ephemeral: 2, rxtx_factor: 1.5, is_public: false,
           tenants: [$project], extra_specs: {a: b, count: 2}}
      own: {Nova::Flavor: {ram: 64, vcpus: 1, is_public: false, flavorid: auto}}
    then:
      - {size: {extra_specs: {count: 3, c: d}, tenants: [admin, $project]}, plain: {ram: 96}}
      - size: {extra_specs: null}
      - check
  flavor-bad:
    admin: true
    resources:
      size: {Nova::Flavor: {ram: 64, vcpus: 1}}
    bad:
      - size: {ram: 0}
      - size: {vcpus: 0}
      - size: {disk: -1}
      - size: {rxtx_factor: 0}
      - size: {name: m1.tiny}
      - size: {flavorid: "a/b"}
      - size: {extra_specs: {"a/b": c}}
      - size: {extra_specs: {a: true}}
      - size: {tenants: [nowhere], is_public: false}
  volume-type:
    admin: true
    resources:
      tier: {Cinder::VolumeType: {name: $project, description: Fast, metadata: {multiattach: <is> True, a: b}}}
    then:
      - tier: {name: judged, description: Faster, metadata: {a: c}, is_public: false, projects: [$project]}
      - tier: {metadata: null, projects: [admin]}
      - check
    bad:
      - tier: {name: __DEFAULT__}
      - tier: {name: ""}
      - tier: {projects: [$project]}
      - tier: {projects: [nowhere], is_public: false}
      - tier: {metadata: {a: 1}}
      - tier: {metadata: {two words: a}}
explained:
  - {case: flavor-bad/bad-tenants, heat: create/verdict, row: &early "A flavor or a volume type names a project that does not exist"}
  - {case: volume-type/bad-projects-2, heat: create/verdict, row: *early}
  - {case: flavor-bad/bad-tenants, local: create/verdict, row: &any A project that a flavor or a volume type names}
  - {case: volume-type/bad-projects-2, local: create/verdict, row: *any}
